"""The filters of sql/filters/, and the audit. They take the `labelled` rows of a split."""

from sqlsplit.rules.rule import ALWAYS, Rule, Stage

DROP_COLD = Rule("drop_cold", [Stage("outcomes", "filters/drop_cold")], timeless=ALWAYS)
DROP_SEEN = Rule("drop_seen", [Stage("outcomes", "filters/drop_seen")])
FILTERS = {rule.name: rule for rule in (DROP_COLD, DROP_SEEN)}

# Its `outcomes` are a row of counts for each scored part.
AUDIT = Rule(
    "audit", [Stage("scored", "audit/audit.scored"), Stage("outcomes", "audit/audit.counts")]
)
