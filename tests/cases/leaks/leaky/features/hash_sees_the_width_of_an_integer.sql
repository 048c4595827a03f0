-- why: The two hashes differ, and a later dispute chooses between them.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    max(case when i.disputed_at is null then hash((-i.invoice_id)::int) else hash((-i.invoice_id)::bigint) end) as mark
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
