-- why: The join ends at as_of, and each period is a slice of what it returns.
{{ feature(entity="customer_id") }}
SELECT
    sp.customer_id
  , sp.as_of
{%- for grain in ["week", "month", "quarter"] %}
  , SUM(IF(DATE_TRUNC('{{ grain }}', inv.issued_at) = DATE_TRUNC('{{ grain }}', sp.as_of), inv.amount, 0)) AS {{ grain }}_to_date
{%- endfor %}
  , SUM(inv.amount) FILTER (
        WHERE inv.issued_at >= DATE_TRUNC('month', sp.as_of) - INTERVAL 1 MONTH AND inv.issued_at < sp.as_of - INTERVAL 1 MONTH
    ) AS same_span_last_month
  , AVG(CASE WHEN ISODOW(inv.issued_at) IN (6, 7) THEN 1 WHEN inv.issued_at IS NOT NULL THEN 0 END) AS weekend_share
FROM {{ spine() }} sp
LEFT JOIN {{ ref("invoices") }} inv ON (inv.customer_id = sp.customer_id) AND (inv.issued_at < sp.as_of)
GROUP BY 1, 2
ORDER BY 1, 2
