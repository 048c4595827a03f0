-- Will this invoice be paid late? Each is predicted on the day that it is issued.
-- An invoice that falls due after the next split has started is purged: no model fitted then could have had its label.
{{ dataset(
    key="invoice_id",
    features=["customer_history", "open_balance", "last_settled_invoice", "credit_use"],
    labels=["paid_late"],
    splits={
        "train": ["2024-01-01", "2025-06-30"],
        "calibration": ["2025-07-01", "2025-09-30"],
        "test": ["2025-10-01", "2026-02-28"],
    },
    data_through="2026-03-31",
) }}
select
    i.invoice_id,
    i.customer_id,
    i.issue_date as as_of,
    i.due_date,
    i.amount,
    i.due_date - i.issue_date as terms_days,
    c.segment
from {{ ref("invoices") }} as i
left join {{ ref("customers") }} as c
    on c.customer_id = i.customer_id
    and c.signed_date < i.issue_date
