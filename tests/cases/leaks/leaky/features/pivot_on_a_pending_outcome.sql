-- why: The pivot sorts issued invoices by a payment method that is not yet known.
{{ feature(entity="customer_id") }}
with issued as (
    select s.customer_id, s.as_of, i.payment_method, i.amount
    from {{ spine() }} s
    left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
)
select * from issued pivot (sum(amount) for payment_method in ('card', 'cheque'))
