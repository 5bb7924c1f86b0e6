SET SESSION perfect_ht_threshold = {{ bits }}
