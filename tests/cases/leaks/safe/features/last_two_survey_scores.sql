-- why: Closed tickets are ordered by closing day, and read from the next.
{{ feature(entity="customer_id") }}
WITH daily AS (
    SELECT customer_id, closed_on, AVG(satisfaction) AS score
      FROM {{ ref("tickets") }} WHERE satisfaction IS NOT NULL GROUP BY 1, 2
), pairs AS (
    SELECT *, LAG(score, 1) OVER (PARTITION BY customer_id ORDER BY closed_on) AS prior_score FROM daily
)
SELECT sp.customer_id, sp.as_of, p.score AS latest_score, p.score - p.prior_score AS score_change
  FROM {{ spine() }} sp
  ASOF LEFT JOIN pairs p ON p.customer_id = sp.customer_id AND p.closed_on < CAST(sp.as_of AS DATE)
