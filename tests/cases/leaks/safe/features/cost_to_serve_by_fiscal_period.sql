-- why: Support cost and revenue stop at the start of the current month.
{{ feature(entity="customer_id") }}
WITH base AS (
    SELECT customer_id, as_of, CAST(DATE_TRUNC('month', as_of) AS DATE) AS period_start FROM {{ spine() }}
), cost AS (
    SELECT b.customer_id, b.as_of, SUM(45 - 10 * t.priority) AS cost
      FROM base b
      LEFT JOIN {{ ref("tickets") }} t ON t.customer_id = b.customer_id AND t.opened_on < b.period_start
     GROUP BY 1, 2
), revenue AS (
    SELECT b.customer_id, b.as_of, SUM(i.amount) AS revenue
      FROM base b
      LEFT JOIN {{ ref("invoices") }} i ON i.customer_id = b.customer_id AND CAST(i.issued_at AS DATE) < b.period_start
     GROUP BY 1, 2
)
SELECT b.customer_id, b.as_of, c.cost / NULLIF(r.revenue, 0) AS cost_to_serve
  FROM base b
  LEFT JOIN cost c ON c.customer_id = b.customer_id AND c.as_of = b.as_of
  LEFT JOIN revenue r ON r.customer_id = b.customer_id AND r.as_of = b.as_of
