-- why: The row is fetched by a stamp that was itself chosen from before as_of.
{{ feature(entity="customer_id") }}
WITH latest AS (
    SELECT s.customer_id, s.as_of, MAX(cl.recorded_at) AS max_recorded_at
    FROM {{ spine() }} s
    LEFT JOIN {{ ref("credit_limits") }} cl ON cl.customer_id = s.customer_id AND cl.recorded_at < s.as_of
    GROUP BY s.customer_id, s.as_of
)
SELECT l.customer_id, l.as_of, cl.credit_limit AS newest_limit, cl.risk_grade IN ('C', 'D') AS is_subprime
FROM latest l
LEFT JOIN {{ ref("credit_limits") }} cl ON cl.customer_id = l.customer_id AND cl.recorded_at = l.max_recorded_at
