-- why: The struct is built from windows over earlier payments and peers, and joined strictly before as_of.
{{ feature(entity="customer_id") }}
with state as (
    select distinct
        customer_id,
        paid_at,
        {'n': count() over w, 'total': sum(amount) over w, 'worst': max(days_late) over w} as st,
    from {{ ref("invoices") }}
    where paid_at notnull
    window w as (partition by customer_id order by paid_at)
)
select
    s.*,
    state.st.n as payments_so_far,
    state.st.total / payments_so_far as mean_payment,
    struct_extract(state.st, 'worst') as worst_lateness,
from {{ spine() }} s
asof left join state on s.customer_id = state.customer_id and s.as_of > state.paid_at
