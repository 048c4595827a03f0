-- why: The first lateral is bounded by as_of, and the second bounds the lines by their own clock.
{{ feature(entity="customer_id") }}
SELECT s.customer_id, s.as_of,
       EXTRACT(epoch FROM s.as_of - li.issued_at) / 86400.0 AS days_since_billing,
       ln.units AS last_invoice_units,
       ln.products AS last_invoice_products
  FROM {{ spine() }} s
  LEFT JOIN LATERAL (
        SELECT invoice_id, issued_at
          FROM {{ ref("invoices") }}
         WHERE customer_id = s.customer_id AND issued_at < s.as_of
         ORDER BY issued_at DESC, invoice_id DESC
         FETCH FIRST 1 ROW ONLY
       ) li ON TRUE
  LEFT JOIN LATERAL (
        SELECT sum(quantity) AS units,
               string_agg(product_id::text, ',' ORDER BY product_id) AS products
          FROM {{ ref("invoice_lines") }} l
         WHERE l.invoice_id = li.invoice_id AND l.added_at < s.as_of
       ) ln ON TRUE
