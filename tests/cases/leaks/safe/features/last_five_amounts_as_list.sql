-- why: The list holds only earlier invoices, in a total order.
{{ feature(entity="customer_id") }}
with history as (
    select s.customer_id, s.as_of, list(i.amount::double order by i.issued_at desc, i.invoice_id desc) as amounts
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    group by all
)
select
    customer_id,
    as_of,
    amounts[1] as newest_amount,
    list_avg(amounts[1:5]) as mean_of_last_five,
    len(list_filter(amounts[:5], lambda x: x > 500)) as large_of_last_five,
    list_max(amounts) - list_min(amounts) as amount_spread
from history
