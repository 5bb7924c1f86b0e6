"""The same steps on Spark DataFrames."""
