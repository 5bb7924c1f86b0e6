"""Split interaction logs for recommender evaluation."""
