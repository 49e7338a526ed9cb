#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>

#include <algorithm>

#include "codegen/fill_model.h"

namespace cudump::codegen {
namespace {

using Shape = CType::Shape;

class HeaderReader {
 public:
  HeaderReader(Model& model, clang::ASTContext& context) : model_(model), context_(context) {}

  void read() {
    for_each_declaration(*context_.getTranslationUnitDecl(), [&](const clang::Decl& decl) {
      if (const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&decl)) note_alias(*alias);
    });
    for_each_declaration(*context_.getTranslationUnitDecl(), [&](const clang::Decl& decl) { add(decl); });
  }

 private:
  template <class Visit>
  static void for_each_declaration(const clang::DeclContext& scope, const Visit& visit) {
    for (const clang::Decl* decl : scope.decls()) {
      if (const auto* linkage = llvm::dyn_cast<clang::LinkageSpecDecl>(decl))
        for_each_declaration(*linkage, visit);
      else
        visit(*decl);
    }
  }

  // A handle is a pointer to a struct that is never defined.
  static const clang::TagDecl* handle_target(clang::QualType type) {
    const clang::RecordDecl* record = type->isPointerType() ? type->getPointeeType()->getAsRecordDecl() : nullptr;
    return record && !record->getDefinition() ? record : nullptr;
  }

  void note_alias(const clang::TypedefNameDecl& alias) {
    const clang::QualType type = alias.getUnderlyingType();
    const clang::TagDecl* tag = handle_target(type);
    if (!tag && !type->isIncompleteType()) tag = type->getAsTagDecl();
    if (tag) aliases_[tag->getCanonicalDecl()].push_back(alias.getNameAsString());
  }

  bool in_api_header(const clang::Decl& decl) const {
    const clang::SourceManager& sources = context_.getSourceManager();
    const std::string file = sources.getFilename(sources.getExpansionLoc(decl.getLocation())).str();
    for (const Api& api : model_.apis)
      for (const auto* headers : {&api.headers, &api.optional_headers})
        for (const std::string& header : *headers)
          if (file.ends_with("/" + header)) return true;
    return false;
  }

  static std::vector<std::string> marks_of(const clang::Decl& decl) {
    const auto* mark = decl.getAttr<clang::AnnotateAttr>();
    return mark ? split(mark->getAnnotation().str(), ' ') : std::vector<std::string>();
  }

  void add(const clang::Decl& decl) {
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&decl)) return add_function(*function);
    if (!in_api_header(decl)) return;
    if (const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&decl)) {
      model_.typedefs[alias->getNameAsString()] = convert(context_.getTypedefType(alias), "");
    } else if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(&decl); tag && tag->isCompleteDefinition()) {
      declare(*tag, "");
    } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&decl); variable && !marks_of(decl).empty()) {
      model_.export_tables.push_back(variable->getNameAsString());
    }
  }

  const Api* api_of(const std::string& symbol) const {
    for (const Api& api : model_.apis)
      for (const std::string& glob : api.symbols)
        if (glob_matches(glob, symbol)) return &api;
    return nullptr;
  }

  void add_function(const clang::FunctionDecl& decl) {
    // A variadic function cannot be forwarded by its type, so it is traced raw.
    if (!decl.isExternC() || decl.hasBody() || decl.isVariadic() || !decl.isFirstDecl()) return;
    Function function;
    function.name = function.symbol = decl.getNameAsString();
    if (const auto marks = marks_of(decl); marks.size() == 2) {
      function.table = marks[0];
      function.slot = std::stoi(marks[1]);
      if (!function.symbol.starts_with(function.table + "_"))
        throw std::runtime_error(fmt::format("the name {} must start with {}_", function.symbol, function.table));
      function.name = fmt::format("{{{}}}::{}", function.table, function.symbol.substr(function.table.size() + 1));
    }
    function.api = api_of(function.name);
    if (!function.api) return;
    function.family = family_of(function.name);
    function.signature = decl.getType().getCanonicalType().getAsString();
    function.result = make_member("returned", decl.getReturnType(), "");
    for (const clang::ParmVarDecl* parameter : decl.parameters()) {
      std::string name = parameter->getNameAsString();
      if (name.empty()) name = fmt::format("arg{}", function.arguments.size());
      function.arguments.push_back(make_member(name, parameter->getType().getUnqualifiedType(), ""));
    }
    model_.functions.push_back(std::move(function));
  }

  Member make_member(const std::string& name, clang::QualType type, const std::string& path) {
    Member member{name, convert(type, path), name};
    type.getAsStringInternal(member.declaration, context_.getPrintingPolicy());
    return member;
  }

  static Shape shape_of_builtin(clang::QualType type) {
    if (type->isBooleanType()) return Shape::boolean;
    if (type->isSpecificBuiltinType(clang::BuiltinType::Char_S) ||
        type->isSpecificBuiltinType(clang::BuiltinType::Char_U))
      return Shape::character;
    if (type->isIntegerType()) return type->isSignedIntegerType() ? Shape::signed_int : Shape::unsigned_int;
    if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return Shape::float32;
    if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) return Shape::float64;
    return Shape::nothing;
  }

  uint64_t size_of(clang::QualType type) const {
    return type->isIncompleteType() || type->isFunctionType() ? 0 : context_.getTypeSizeInChars(type).getQuantity();
  }

  // `path` names the type if it has no name of its own.
  CType convert(clang::QualType type, const std::string& path) {
    CType converted;
    converted.spelling = type.getAsString(context_.getPrintingPolicy());
    converted.unqualified = type.getUnqualifiedType().getAsString(context_.getPrintingPolicy());
    converted.size = size_of(type);
    converted.is_const = type.isConstQualified();
    converted.is_function = type->isFunctionType();
    for (const auto* alias = type->getAs<clang::TypedefType>(); alias;
         alias = alias->desugar()->getAs<clang::TypedefType>())
      converted.typedefs.push_back(alias->getDecl()->getNameAsString());

    const clang::TagDecl* tag = handle_target(type);
    if (!tag && !type->isIncompleteType()) tag = type->getAsTagDecl();
    if (tag) {
      converted.shape = Shape::declared;
      converted.declared = declare(*tag, path);
    } else if (type->isPointerType()) {
      converted.shape = Shape::pointer;
      converted.element = std::make_shared<CType>(convert(type->getPointeeType(), path));
    } else if (const auto* array = context_.getAsConstantArrayType(type)) {
      converted.shape = Shape::array;
      converted.element = std::make_shared<CType>(convert(array->getElementType(), path));
    } else {
      converted.shape = shape_of_builtin(type);
    }
    return converted;
  }

  TypeDecl* declare(const clang::TagDecl& tag, const std::string& path) {
    const clang::TagDecl* key = tag.getCanonicalDecl();
    if (const auto known = declared_.find(key); known != declared_.end()) return known->second;
    const clang::TagDecl* definition = tag.getDefinition();
    const auto kind = !definition    ? TypeDecl::Kind::handle
                      : tag.isEnum() ? TypeDecl::Kind::enumeration
                                     : TypeDecl::Kind::structure;
    const std::vector<std::string>& aliases = aliases_[key];
    const bool nameless = aliases.empty() && (tag.getName().empty() || tag.getDeclContext()->isRecord());
    const std::string name = nameless ? path : aliases.empty() ? tag.getNameAsString() : aliases[0];
    if (auto* shared = const_cast<TypeDecl*>(model_.core && !nameless ? model_.core->find_type(name) : nullptr)) {
      shared->aliases.insert(aliases.begin(), aliases.end());
      return declared_[key] = shared;
    }
    TypeDecl& type = model_.add_type(kind, name);
    declared_[key] = &type;
    type.size = definition ? size_of(context_.getTagDeclType(definition)) : sizeof(void*);
    type.aliases.insert(aliases.begin(), aliases.end());
    if (!nameless) {
      type.spelling = "::" + type.name;
      if (aliases.empty())
        type.spelling = fmt::format("{} {}{}", tag.getKindName().str(), type.spelling, definition ? "" : "*");
    }
    if (const auto* enumeration = llvm::dyn_cast_or_null<clang::EnumDecl>(definition)) {
      for (const clang::EnumConstantDecl* constant : enumeration->enumerators()) {
        type.enumerators.push_back(
            {constant->getNameAsString(), static_cast<uint64_t>(constant->getInitVal().getExtValue())});
        model_.enumerators.insert(constant->getNameAsString());
      }
    } else if (definition) {
      add_fields(type, llvm::cast<clang::RecordDecl>(*definition), false, 0);
    }
    return &type;
  }

  // The members of an anonymous struct or union count as those of the type around it, as they do in C.
  void add_fields(TypeDecl& type, const clang::RecordDecl& record, bool in_union, uint64_t start) {
    in_union = in_union || record.isUnion();
    for (const clang::FieldDecl* field : record.fields()) {
      const uint64_t offset = start + context_.getFieldOffset(field) / context_.getCharWidth();
      if (field->isAnonymousStructOrUnion()) {
        add_fields(type, *field->getType()->getAsRecordDecl(), in_union, offset);
      } else if (const std::string name = field->getNameAsString();
                 !name.empty() && field->getAccess() == clang::AS_public) {
        Member member = make_member(name, field->getType(), type.name + "." + name);
        member.in_union = in_union;
        member.offset = offset;
        member.is_bit_field = field->isBitField();
        type.fields.push_back(std::move(member));
      }
    }
  }

  Model& model_;
  clang::ASTContext& context_;
  std::map<const clang::TagDecl*, std::vector<std::string>> aliases_;
  std::map<const clang::TagDecl*, TypeDecl*> declared_;
};

// Macros that stand for one integer.
void read_macros(Model& model, const clang::Preprocessor& preprocessor) {
  for (const auto& [identifier, state] : preprocessor.macros()) {
    const clang::MacroInfo* macro = preprocessor.getMacroInfo(identifier);
    if (!macro || macro->isFunctionLike()) continue;
    std::vector<clang::Token> tokens(macro->tokens_begin(), macro->tokens_end());
    std::erase_if(tokens,
                  [](const clang::Token& token) { return token.isOneOf(clang::tok::l_paren, clang::tok::r_paren); });
    if (tokens.size() != 1 || !tokens[0].is(clang::tok::numeric_constant)) continue;
    const std::string literal = preprocessor.getSpelling(tokens[0]);
    uint64_t value = 0;
    if (!llvm::StringRef(literal).rtrim("uUlL").getAsInteger(0, value))
      model.macros[identifier->getName().str()] = value;
  }
}

}  // namespace

void parse_headers(Model& model, const std::string& source, std::vector<std::string> compiler_flags) {
  compiler_flags.insert(compiler_flags.end(), {"-std=c++17", "-w", "-isystem" CLANG_BUILTIN_HEADERS});
  const auto unit = clang::tooling::buildASTFromCodeWithArgs(source, compiler_flags, "headers.cpp");
  if (!unit || unit->getDiagnostics().hasErrorOccurred()) throw std::runtime_error("the headers do not compile");
  HeaderReader(model, unit->getASTContext()).read();
  read_macros(model, unit->getPreprocessor());
}

}  // namespace cudump::codegen
