-- why: DISTINCT keeps one row for each future payment method, and the duplicates are counted.
{{ feature(entity="customer_id") }}
with kinds as (
    select distinct s.customer_id, s.as_of, i.payment_method
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
)
select customer_id, as_of, count(*) as kinds from kinds group by all
