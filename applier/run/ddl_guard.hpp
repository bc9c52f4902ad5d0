#pragma once

#include "run/replica_catalog.hpp"
#include "run/source_catalog.hpp"

namespace rowcast::run {

// Throws typeconv::Refusal if the statement would undo a difference that the operator made on the replica: by
// redefining a column, or by putting another table in the place of its own, as an online schema change does.
// `source_names` are the statement's tables as the source names them.
void refuse_undoing(const schema::Statement& statement, const std::vector<schema::TableName>& source_names,
                    const schema::Catalog& after, const SourceCatalog& source, ReplicaCatalog& replica,
                    const typeconv::Policy& policy, std::string_view skip_option);

}  // namespace rowcast::run
