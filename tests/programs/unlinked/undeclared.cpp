// Calls the mock driver's export that no header declares.
#include "support/driver.h"
#include "support/mock_tables.h"

using namespace cudump;

int main() {
  auto* foo = find_symbol<Word(Word, Word, Word, Word, Word, Word)>(open_driver(), "cuFoo");
  require(foo(1, 2, 3, 4, 5, 6) == 0);
}
