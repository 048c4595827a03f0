-- why: A day after the invoice's issue can be after as_of.
{{ feature(entity="invoice_id") }}
with this as (
    select s.invoice_id, s.as_of, i.customer_id as buyer, i.amount, i.issued_at
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.invoice_id = s.invoice_id and i.issued_at < s.as_of
)
select
    this.invoice_id,
    this.as_of,
    (this.amount - avg(prev.amount)) / nullif(stddev(prev.amount), 0) as amount_zscore,
    avg((prev.amount < this.amount)::int) as amount_percentile
from this
left join {{ ref("invoices") }} prev on prev.customer_id = this.buyer and prev.issued_at <= this.issued_at + interval 1 day and prev.invoice_id != this.invoice_id
group by this.invoice_id, this.as_of, this.amount
