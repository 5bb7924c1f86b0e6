SELECT current_setting('memory_limit') AS memory_limit, current_setting('temp_directory') AS spill_folder, current_setting('threads') AS threads
