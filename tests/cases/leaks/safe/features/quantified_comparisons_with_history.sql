-- why: Each quantified subquery is correlated to the row and bounded by as_of.
{{ feature(entity="customer_id", inputs=["requested_amount"]) }}
SELECT s.*,
       s.requested_amount > ALL (SELECT amount FROM {{ ref("invoices") }} i
                                  WHERE i.customer_id = s.customer_id AND i.issued_at < s.as_of) AS is_record_request,
       'price' = ANY (SELECT dispute_reason FROM {{ ref("invoices") }} i
                       WHERE i.customer_id = s.customer_id AND i.disputed_at < s.as_of) AS has_disputed_price,
       EXISTS (SELECT * FROM {{ ref("tickets") }} t
                WHERE t.customer_id = s.customer_id AND t.priority = 1
                  AND t.opened_on BETWEEN s.as_of::date - 14 AND s.as_of::date - 1) AS urgent_in_fortnight
  FROM {{ spine() }} s
