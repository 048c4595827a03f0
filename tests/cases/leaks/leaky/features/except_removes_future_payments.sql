-- why: EXCEPT takes away every invoice that is ever paid.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, (
    select count(*) from (
        select invoice_id from {{ ref("invoices") }} i where i.customer_id = s.customer_id and i.issued_at < s.as_of
        except
        select invoice_id from {{ ref("invoices") }} where paid_at is not null
    )
) as unpaid
from {{ spine() }} s
