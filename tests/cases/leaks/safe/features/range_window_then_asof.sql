-- why: A backward RANGE frame on the known clock gives tied rows the same value.
{{ feature(entity="customer_id") }}
with running as (
    select customer_id, issued_at, sum(amount) over trailing_month as amount
    from {{ ref("invoices") }}
    window trailing_month as (
        partition by customer_id order by issued_at range between interval 30 day preceding and current row
    )
)

select
    s.customer_id,
    s.as_of,
    r.amount as rolling_amount
from {{ spine() }} as s
asof left join running as r on r.customer_id = s.customer_id and s.as_of > r.issued_at
