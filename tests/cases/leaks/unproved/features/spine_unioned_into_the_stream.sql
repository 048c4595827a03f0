-- why: Probe rows add nothing to the running sum, and sort before invoices of the same instant.
{{ feature(entity="customer_id") }}
WITH stream AS (
  SELECT customer_id, as_of AS ts, 0 AS is_fact, 0 AS amount FROM {{ spine() }}
  UNION ALL
  SELECT customer_id, issued_at AS ts, 1 AS is_fact, amount FROM {{ ref("invoices") }}
),
running AS (
  SELECT
    *,
    SUM(amount) OVER (PARTITION BY customer_id ORDER BY ts, is_fact ROWS UNBOUNDED PRECEDING) AS billed_to_date
  FROM stream
)
SELECT customer_id, ts AS as_of, billed_to_date
FROM running
WHERE is_fact = 0
