-- why: A later row adds zero, which coalesce cannot tell from no row.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    coalesce(sum(case when i.issued_at < s.as_of then i.amount else 0 end), 0) as billed_or_zero,
    coalesce(count_if(i.issued_at < s.as_of), 0) as issued_or_zero,
    max(case when i.issued_at < s.as_of then 1 else 0 end) as ever_billed
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id
group by all
