-- why: Every ordered-set aggregate reads only invoices already paid.
{{ feature(entity="customer_id") }}
SELECT s.customer_id, s.as_of,
       percentile_cont(0.5) WITHIN GROUP (ORDER BY i.days_late) AS p50_days_late,
       percentile_disc(0.9) WITHIN GROUP (ORDER BY i.days_late) AS p90_days_late,
       bool_and(i.days_late <= 0) AS always_on_time,
       (array_agg(i.payment_method ORDER BY i.paid_at DESC, i.invoice_id))[1] AS newest_method,
       count(i.*) FILTER (WHERE i.payment_method ILIKE 'che%') AS cheques
  FROM {{ spine() }} s
  LEFT JOIN {{ ref("invoices") }} i
    ON i.customer_id = s.customer_id
   AND i.paid_at BETWEEN s.as_of - '120 days'::interval AND s.as_of - '1 microsecond'::interval
 GROUP BY s.customer_id, s.as_of
