-- why: Rows without history are dropped in both worlds alike.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(*) as history_rows
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id
where i.issued_at < s.as_of
group by all
