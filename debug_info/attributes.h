// The attributes of a DWARF entry, and its children.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <vector>

namespace cudump::dwarf {

// Null if it has none, nor the declaration that it completes.
inline const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

inline std::optional<Dwarf_Word> number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

inline std::optional<Dwarf_Die> reference_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (!dwarf_formref_die(dwarf_attr_integrate(&entry, name, &attribute), &target)) return std::nullopt;
  return target;
}

inline std::vector<Dwarf_Die> children_of(Dwarf_Die& parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

}  // namespace cudump::dwarf
