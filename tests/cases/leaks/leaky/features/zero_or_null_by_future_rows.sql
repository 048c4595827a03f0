-- why: The masked sum is zero when only future invoices exist, and NULL when none do.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
    (select sum(case when i.issued_at < s.as_of then i.amount else 0 end)
     from {{ ref("invoices") }} i where i.customer_id = s.customer_id) as billed
from {{ spine() }} s
