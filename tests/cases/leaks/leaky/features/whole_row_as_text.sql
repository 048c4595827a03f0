-- why: The table's alias stands for its whole row, outcomes included.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(*) filter (where i::varchar like '%cheque%') as cheques
from {{ spine() }} s
join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
