-- Each invoice, predicted on the day that it is issued.
{{ dataset(
    key="invoice_id",
    features=["customer_history"],
    labels=["paid_late"],
    splits={
        "train": ["2024-01-01", "2024-12-31"],
        "calibration": ["2025-01-01", "2025-03-31"],
        "test": ["2025-04-01", "2025-06-30"],
    },
    data_through="2025-06-30",
) }}
select invoice_id, customer_id, issue_date as as_of, due_date, amount
from {{ ref("invoices") }}
