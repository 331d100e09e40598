/* Trees of nodes, and agreeing over one. That takes two notices a node, however many there are. */
#include "apps/collective/collective.h"

static unsigned rank_from(unsigned root) { return (ape_node() + ape_nodes() - root) % ape_nodes(); }
static unsigned node_at(unsigned root, unsigned rank) { return (root + rank) % ape_nodes(); }

/* The child with the most below it comes first. */
struct tree binomial_tree(unsigned root) {
  const unsigned rank = rank_from(root);
  struct tree tree = {.parent = node_at(root, rank & (rank - 1))};
  for (unsigned bit = 1U << (MOST_ROUNDS - 1); bit != 0; bit /= 2) {
    if (rank % (2 * bit) == 0 && rank + bit < ape_nodes()) {
      tree.children[tree.child_count++] = node_at(root, rank + bit);
    }
  }
  return tree;
}

struct tree even_tree(unsigned root, unsigned fan_out) {
  const unsigned rank = rank_from(root);
  struct tree tree = {.parent = node_at(root, rank == 0 ? 0 : (rank - 1) / fan_out)};
  for (unsigned child = rank * fan_out + 1; tree.child_count < fan_out && child < ape_nodes();) {
    tree.children[tree.child_count++] = node_at(root, child++);
  }
  return tree;
}

uint64_t gather_largest(uint64_t value) {
  const struct tree tree = binomial_tree(0);
  for (unsigned index = 0; index < tree.child_count; ++index) {
    uint64_t other = 0;
    MUST(ape_hear(job.ape, tree.children[index], TAG_UP, &other));
    if (other > value) value = other;
  }
  if (ape_node() != 0) MUST(ape_tell(job.ape, tree.parent, TAG_UP, value));
  return value;
}

uint64_t spread(uint64_t value) {
  const struct tree tree = binomial_tree(0);
  if (ape_node() != 0) MUST(ape_hear(job.ape, tree.parent, TAG_DOWN, &value));
  for (unsigned index = 0; index < tree.child_count; ++index) {
    MUST(ape_tell(job.ape, tree.children[index], TAG_DOWN, value));
  }
  return value;
}
