-- why: The rows are bounded and the key breaks ties.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    arg_max(i.amount, (i.issued_at, i.invoice_id)) as newest_amount,
    median(i.amount) as median_amount
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id
where i.issued_at < s.as_of
group by 1, 2
having count(*) >= 2
