-- why: The absence is tested only up to matures_at.
{{ label(entity="customer_id", horizon="7 days") }}
select
    s.customer_id,
    s.as_of,
    not exists (
        select 1
        from {{ ref("invoices") }} as i
        where i.customer_id = s.customer_id and i.issued_at between s.as_of and s.matures_at
    ) as goes_quiet
from {{ spine() }} as s
