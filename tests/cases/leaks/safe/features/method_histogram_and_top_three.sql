-- why: Maps and top-n lists are aggregated from invoices paid before as_of.
{{ feature(entity="customer_id") }}
select
    * exclude (methods, top3) replace (coalesce(newest, 'none').upper() as newest),
    coalesce(methods['card'], 0)::bigint as card_payments,
    cardinality(methods)::int as methods_used,
    list_avg(top3) as mean_of_top_three,
from (
    select
        s.customer_id,
        s.as_of,
        histogram(payment_method) as methods,
        max(amount, 3) as top3,
        arg_max(payment_method, (paid_at, invoice_id)) as newest,
    from {{ spine() }} s
    left join {{ ref("invoices") }} i on s.customer_id = i.customer_id and paid_at < as_of
    group by all
)
