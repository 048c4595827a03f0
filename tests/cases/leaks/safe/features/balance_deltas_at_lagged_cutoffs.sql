-- why: Every lagged cutoff is no later than as_of.
{{ feature(entity="customer_id") }}
{% set lags = [7, 14, 28] %}
select
    s.customer_id,
    s.as_of
    {%- for n in lags %}
    , cur.balance - b{{ n }}.balance as balance_delta_{{ n }}d
    {%- endfor %}
from {{ spine() }} s
asof left join {{ ref("balances") }} cur on cur.customer_id = s.customer_id and cur.snapshot_at <= s.as_of
{%- for n in lags %}
asof left join {{ ref("balances") }} b{{ n }}
    on b{{ n }}.customer_id = s.customer_id and b{{ n }}.snapshot_at <= s.as_of - interval '{{ n }} days'
{%- endfor %}
