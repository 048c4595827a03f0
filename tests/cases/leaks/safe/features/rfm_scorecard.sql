-- why: Recency, frequency and spend all come from invoices issued before as_of, and the score bands are constants.
{{ feature(entity="customer_id") }}
WITH base AS (
    SELECT * FROM {{ spine() }}
),
orders AS (
    SELECT * FROM {{ ref("invoices") }} WHERE amount > 0
),
rfm AS (
    SELECT
        b.customer_id,
        b.as_of,
        DATE_DIFF('day', MAX(o.issued_at), b.as_of) AS recency_days,
        COUNT(o.invoice_id) AS frequency,
        COALESCE(SUM(o.amount), 0) AS monetary
    FROM base b
    LEFT JOIN orders o
        ON b.customer_id = o.customer_id
        AND b.as_of > o.issued_at
        AND o.issued_at >= b.as_of - INTERVAL '90 days'
    GROUP BY 1, 2
),
scored AS (
    SELECT
        *,
        CASE WHEN recency_days <= 3 THEN 3 WHEN recency_days <= 14 THEN 2 ELSE 1 END AS r_score,
        CASE WHEN frequency >= 20 THEN 3 WHEN frequency >= 5 THEN 2 ELSE 1 END AS f_score,
        LEAST(3, 1 + FLOOR(monetary / 4000))::INT AS m_score
    FROM rfm
)
SELECT *, CONCAT(r_score, f_score, m_score) AS rfm_cell
FROM scored
