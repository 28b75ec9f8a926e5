#include "opvet/report.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.hpp"
#include "support/text.hpp"

namespace opvet::python {
namespace {

struct Converter {
  nb::object operator()(std::monostate /*null*/) const { return nb::none(); }
  nb::object operator()(const std::string& text) const { return to_python(std::string_view(text)); }
  nb::object operator()(const Value::List& values) const {
    nb::list list;
    for (const Value& value : values) list.append(to_python(value));
    return list;
  }
  nb::object operator()(const Details& fields) const {
    nb::dict dict;
    for (const Field& field : fields) dict[(*this)(field.key)] = to_python(field.value);
    return dict;
  }
  nb::object operator()(auto number) const { return nb::cast(number); }
};

template <class T>
auto text_of(std::string T::* member) {
  return [member](const T& self) { return to_python(std::string_view(self.*member)); };
}

/// What a Report and a Finding have in common.
template <class T>
nb::class_<T> bind_judgement(nb::module_& module, const char* class_name, const char* doc) {
  return nb::class_<T>(module, class_name, doc)
      .def_prop_ro("verdict", [](const T& self) { return name(self.verdict); })
      .def_prop_ro("subject", text_of(&T::subject))
      .def_prop_ro("details", [](const T& self) { return Converter{}(self.details); })
      .def("__getattr__", [class_name](const T& self, const std::string& key) {
        const auto found = std::ranges::find(self.details, key, &Field::key);
        if (found != self.details.end()) return to_python(found->value);
        throw nb::attribute_error((std::string("this ") + class_name + " has no detail '" + key + "'").c_str());
      });
}

}  // namespace

nb::str to_python(std::string_view text) {
  const std::string valid = valid_utf8(text);
  return nb::str(valid.data(), valid.size());
}

nb::object to_python(const Value& value) { return std::visit(Converter{}, value.variant()); }

void bind_report(nb::module_& module) {
  bind_judgement<Finding>(module, "Finding", "One thing that a judgement found. Its details are attributes.")
      .def_prop_ro("kind", text_of(&Finding::kind))
      .def_prop_ro("message", text_of(&Finding::message))
      .def_prop_ro("replay",
                   [](const Finding& self) { return to_python(self.replay.empty() ? Value() : Value(self.replay)); })
      .def("__repr__", [](const Finding& self) {
        return printable("<Finding " + self.kind + ", " + self.subject + ": " + self.message + ">");
      });

  const auto text = [](const Report& self) { return to_text(self); };
  bind_judgement<Report>(module, "Report", "A verdict and its findings. True only for a pass.")
      .def_ro("findings", &Report::findings)
      .def_prop_ro("summary", text_of(&Report::summary))
      .def_prop_ro("machine", text_of(&Report::machine))
      .def_prop_ro("passed", &Report::passed)
      .def_prop_ro("exit_code", [](const Report& self) { return exit_code(self.verdict); })
      .def("to_json", [](const Report& self) { return to_json(self); })
      .def("__bool__", &Report::passed)
      .def("__str__", text)
      .def("__repr__", text);
}

}  // namespace opvet::python
