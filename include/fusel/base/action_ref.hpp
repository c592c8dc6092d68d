#pragma once

namespace fusel::detail {

/// A borrowed callable, so that code which takes one need be no template.
class action_ref {
public:
    template <class Action>
    action_ref(const Action& action)
        : object_(&action), call_([](const void* object) { (*static_cast<const Action*>(object))(); }) {}

    void operator()() const { call_(object_); }

private:
    const void* object_;
    void (*call_)(const void*);
};

} // namespace fusel::detail
