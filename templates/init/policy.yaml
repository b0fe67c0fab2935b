# Cautious limits to start from. Any other currency is refused.
# They hold for each person, also when a company account pays, so raise them to fit your invoices.
# Countersign reads this file at start. Every key is in its docs/policy.md.
currencies:
  EUR:
    per_transfer: 500
    per_24_hours: 1000
    per_30_days: 5000
    # Needs an approver whose passkey is activated:
    # second_approval_above: 250
  USD:
    per_transfer: 500
    per_24_hours: 1000
    per_30_days: 5000

# The directory. Agents name a payee by its id.
# payees:
#   acme:
#     name: Acme Supplies GmbH
#     iban: DE89 3704 0044 0532 0130 00

# Refuse every account that is not in the directory:
# only_listed_payees: true

# The company's own account, paid from by your backend. It needs RELAY_URL and RELAY_SECRETS, and then payers.
# With provider: bank-file it needs no setting, and pays by files that you upload to your bank.
# accounts:
#   main:
#     name: Main account
#     provider: relay
#     holder: Example GmbH
#     iban: DE02 1203 0000 0000 2020 51
#     time_zone: Europe/Berlin
#     currencies:
#       EUR: { per_24_hours: 2000, per_30_days: 10000 }
