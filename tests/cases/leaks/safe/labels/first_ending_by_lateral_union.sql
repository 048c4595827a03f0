-- why: Both kinds of ending are bounded by maturity before the first is chosen.
{{ label(entity="invoice_id", horizon="21 days", event="paid", competing=["disputed"]) }}
SELECT s.invoice_id, s.as_of, e.ended_at, e.ended_as
  FROM {{ spine() }} s
  LEFT JOIN LATERAL (
        SELECT paid_at AS ended_at, 'paid' AS ended_as
          FROM {{ ref("invoices") }} WHERE invoice_id = s.invoice_id AND paid_at <= s.matures_at
        UNION ALL
        SELECT disputed_at, 'disputed'
          FROM {{ ref("invoices") }} WHERE invoice_id = s.invoice_id AND disputed_at <= s.matures_at
        ORDER BY 1, 2
        LIMIT 1
       ) e ON TRUE
