"""Tasks on other machines, and the exchange of rows between them. Spark moves bytes, and knows nothing of the SQL."""
