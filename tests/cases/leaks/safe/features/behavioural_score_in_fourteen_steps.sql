-- why: Each block is bounded by its own clock, and the blocks meet on the spine row or on constants.
{{ feature(entity="customer_id", inputs=["requested_amount"]) }}
with apps as (select * from {{ spine() }}),
obs as (select distinct customer_id, as_of from apps),
bal as (
    select o.*, b.balance, b.snapshot_at
    from obs o asof left join {{ ref("balances") }} b on b.customer_id = o.customer_id and b.snapshot_at <= o.as_of
),
lim as (
    select o.*, l.credit_limit, l.risk_grade
    from obs o asof left join {{ ref("credit_limits") }} l on l.customer_id = o.customer_id and l.recorded_at < o.as_of
),
book as (
    select o.*, i.invoice_id, i.amount, i.due_at,
           case when i.paid_at < o.as_of then i.paid_at end as settled_at
    from obs o left join {{ ref("invoices") }} i on i.customer_id = o.customer_id and i.issued_at < o.as_of
),
aged as (
    select *, greatest(0, date_diff('day', due_at, coalesce(settled_at, as_of))) as dpd from book
),
arrears as (
    select customer_id, as_of, max(dpd) as worst_dpd, sum(amount) filter (where settled_at is null) as exposure
    from aged group by 1, 2
),
tenure as (
    select o.*, date_diff('month', c.created_at, o.as_of) as months_on_book
    from obs o left join {{ ref("customers") }} c on c.customer_id = o.customer_id and c.created_at < o.as_of
),
dpd_bins (lo, hi, woe) as (values (0, 0, 0.62), (1, 29, 0.08), (30, 59, -0.71), (60, 99999, -1.40)),
grade_map as (
    select 'A' as risk_grade, 0.9 as woe union all select 'B', 0.3 union all select 'C', -0.2 union all select 'D', -0.8
),
wide as (
    select a.*, bal.balance, lim.credit_limit, lim.risk_grade, ar.worst_dpd, ar.exposure, t.months_on_book
    from apps a
    left join bal on bal.customer_id = a.customer_id and bal.as_of = a.as_of
    left join lim on lim.customer_id = bal.customer_id and lim.as_of = bal.as_of
    left join arrears ar on ar.customer_id = a.customer_id and ar.as_of = a.as_of
    left join tenure t on (t.customer_id, t.as_of) = (a.customer_id, a.as_of)
),
coded as (
    select w.*, coalesce(d.woe, 0) as woe_dpd, coalesce(g.woe, 0) as woe_grade
    from wide w
    left join dpd_bins d on w.worst_dpd between d.lo and d.hi
    left join grade_map g on g.risk_grade = w.risk_grade
),
logit as (
    select *, -2.1 - woe_dpd - woe_grade - 0.05 * coalesce(months_on_book, 0) as z from coded
),
scored as (
    select customer_id, as_of, requested_amount,
           1 / (1 + exp(-z)) as pd,
           round(600 - 20 / ln(2) * z) as points,
           (coalesce(exposure, 0) + balance + requested_amount) / nullif(credit_limit, 0) as pro_forma_utilisation
    from logit
)
select * from scored
