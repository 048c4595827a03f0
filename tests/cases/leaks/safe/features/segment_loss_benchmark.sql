-- why: Peers, their invoices and their payments are all bounded by as_of.
{{ feature(entity="customer_id") }}
WITH cutoffs AS (SELECT DISTINCT as_of FROM {{ spine() }}),
bench AS (
  SELECT k.as_of, c.segment, AVG(GREATEST(i.days_late, 0)) AS segment_days_late
  FROM cutoffs k
  JOIN {{ ref("invoices") }} i ON i.paid_at < k.as_of AND i.paid_at >= k.as_of - INTERVAL 45 DAY
  JOIN {{ ref("customers") }} c ON c.customer_id = i.customer_id AND c.created_at < k.as_of
  GROUP BY 1, 2
)
SELECT s.customer_id, s.as_of, b.segment_days_late
FROM {{ spine() }} s
LEFT JOIN {{ ref("customers") }} c ON c.customer_id = s.customer_id AND c.created_at < s.as_of
LEFT JOIN bench b ON b.segment = c.segment AND b.as_of = s.as_of
