-- why: Every subquery is bounded by as_of.
{{ feature(entity="customer_id") }}
WITH flags AS (
  SELECT s.customer_id, s.as_of,
    (SELECT COUNT(*) FROM {{ ref("invoices") }} i WHERE i.customer_id = s.customer_id AND i.paid_at < s.as_of) < 3 AS thin_file,
    NOT EXISTS (SELECT 1 FROM {{ ref("credit_limits") }} l WHERE l.customer_id = s.customer_id AND l.recorded_at < s.as_of) AS unrated
  FROM {{ spine() }} s
)
SELECT *,
  CASE WHEN thin_file AND unrated THEN 'no_hit' WHEN thin_file THEN 'thin' ELSE 'thick' END AS file_class
FROM flags
