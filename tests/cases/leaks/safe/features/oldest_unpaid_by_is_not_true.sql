-- why: IS NOT TRUE treats a later payment and no payment alike.
{{ feature(entity="customer_id") }}
SELECT DISTINCT ON (s.customer_id, s.as_of)
       s.customer_id, s.as_of,
       i.amount AS oldest_unpaid_amount,
       s.as_of::date - i.due_at::date AS oldest_unpaid_days,
       (i.disputed_at < s.as_of) IS TRUE AS oldest_unpaid_disputed
  FROM {{ spine() }} s
  LEFT JOIN {{ ref("invoices") }} i
    ON i.customer_id = s.customer_id
   AND NOT (i.issued_at >= s.as_of)
   AND (i.paid_at < s.as_of) IS NOT TRUE
 ORDER BY s.customer_id, s.as_of, i.due_at NULLS LAST, i.invoice_id
