-- The share of the credit limit in use once this invoice is added. `inputs` takes the amount from the dataset's row,
-- open_balance is another feature, and the limit is the version that had not yet been superseded.
{{ feature(entity="customer_id", inputs=["amount"]) }}
select
    s.customer_id,
    s.as_of,
    s.amount,
    (b.open_amount + s.amount) / nullif(l.credit_limit, 0) as credit_used
from {{ spine() }} as s
left join {{ ref("open_balance") }} as b
    on b.customer_id = s.customer_id
    and b.as_of = s.as_of
left join {{ ref("credit_limits") }} as l
    on l.customer_id = s.customer_id
    and l.recorded_date < s.as_of
    and {{ still_open("l.superseded_at") }}
