-- why: The gaps look back from each invoice, and only earlier invoices are kept.
{{ feature(entity="customer_id") }}
WITH gaps AS (
    SELECT
        customer_id,
        issued_at,
        EXTRACT(EPOCH FROM issued_at - LAG(issued_at) OVER (PARTITION BY customer_id ORDER BY issued_at, invoice_id)) / 3600 AS gap_hours
    FROM {{ ref("invoices") }}
),
stats AS (
    SELECT s.customer_id, s.as_of, AVG(gap_hours) AS mu, STDDEV_POP(gap_hours) AS sigma, MAX(issued_at) AS last_at
    FROM {{ spine() }} s
    LEFT JOIN gaps g ON g.customer_id = s.customer_id AND g.issued_at < s.as_of
    GROUP BY ALL
)
SELECT
    customer_id,
    as_of,
    (sigma - mu) / NULLIF(sigma + mu, 0) AS burstiness,
    DATE_PART('epoch', as_of - last_at) / 3600 / NULLIF(mu, 0) AS overdue_factor
FROM stats
