// The command coalesce-audit. It is installed as source, and coalesce_audit() builds it in the project that uses it.
#include <coalesce/audit/command/command.hpp>

#include <iostream>

int main(int argc, char** argv) { return coalescing::detail::auditing::run_command(argc, argv, std::cout, std::cerr); }
