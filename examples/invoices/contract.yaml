project: invoices

members:
  - { name: money, domain: amounts and their arithmetic, paths: [src/money.js, src/format.js] }
  - { name: taxes, domain: tax rules, paths: [src/tax.js] }
  - { name: billing, domain: invoices, paths: [src/invoice.js] }

verification:
  - test_passes: node checks.js
protected_paths: [checks.js]

tasks:
  - id: money
    description: Add amounts of money
    inputs: [{ file: docs/billing.md, section: Amounts }]
    outputs: [{ file: src/money.js }]
    run: node worker.js
    verification: [{ test_passes: node checks.js money }]

  - id: tax
    description: Work out the tax on an amount
    inputs: [{ file: docs/billing.md, section: Tax }]
    outputs: [{ file: src/tax.js }]
    run: node worker.js
    verification: [{ test_passes: node checks.js tax }]

  - id: format
    description: Show an amount as text
    outputs: [{ file: src/format.js }]
    run: node worker.js
    verification: [{ test_passes: node checks.js format }]

  - id: invoice
    description: Total an invoice, with tax
    depends_on: [money, tax, format]
    inputs: [{ file: src/money.js }, { file: src/tax.js }, { file: src/format.js }]
    outputs: [{ file: src/invoice.js }]
    run: node worker.js
    verification: [{ test_passes: node checks.js invoice }]
