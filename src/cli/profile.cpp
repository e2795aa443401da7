#include "cli/command.h"
#include "cli/document.h"
#include "cli/launch_options.h"
#include "cli/references_option.h"
#include "cli/source_map_option.h"
#include "linux/jit/kept_assemblies.h"
#include "linux/profile/take_profile.h"
#include "os/files.h"
#include "os/output_file.h"
#include "os/path.h"
#include "report/profile/profile_page.h"
#include "report/profile/profile_report.h"
#include "sources/capture/captured_code.h"
#include "sources/input/write_guards.h"

#include <charconv>

namespace r2rscope::cli {
namespace {

class ProfileCommand final : public Command {
  Help help() const override {
    return {"profile",
            "Where the processor time went, by method, inlinee and line",
            {"-- dotnet App.dll", "-p 1234 --duration 1", "--save cpu.capture -- dotnet App.dll",
             "cpu.capture --format pprof -o cpu.pb.gz"}};
  }

  bool takes_verbatim(std::span<char* const> arguments) override {
    has_dashes_ = std::ranges::count(arguments, std::string_view("--")) > 0;
    return false;
  }

  std::vector<Option> options() override {
    document_.formats.insert(document_.formats.end(), {"html", "folded", "pprof"});
    std::vector<Option> options{
        {"COMMAND", "The program and its arguments, after --; or a capture that --save wrote", &launch_.command},
        {"-p,--pid", "Profile this running process, until Ctrl-C or --duration", &pid_, "PID"},
        {"--duration", "Stop after this long, and end a COMMAND's program with SIGTERM", &launch_.duration, "SECONDS"},
        launch_.process_option(),
        {"--frequency", concat("Samples in each second that a thread runs (default: ", default_frequency, ')'),
         &frequency_, "HZ"},
        {"--save", "Also write a capture, with the samples and the code that they hit", &saved_, "CAPTURE"},
        {"--top", "Rows in each ranking, or all (default: 20 in text, and all in JSON)", &top_, "N"},
        references_.option(),
        source_map_.option("for the HTML page"),
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    Launch launch = launch_.read();
    launch.prints_to_stderr = !is("text") && document_.is_on_standard_output();
    rows_ = read_top(top_.empty() ? default_top() : top_);
    folders_ = references_.paths();
    listing_.source_map = source_map_.mappings();
    check_arguments();
    document_.page = profile_page(concat("Profile of ", subject()));
    if (reads_capture()) {
      return report([&] { return InputFile::open(launch.command.front()); });
    }

    check_outputs(launch, document_.output, saved_);
    const uint32_t frequency = frequency_.empty() ? default_frequency : read_number("--frequency", frequency_);
    if (!pid_.empty()) {
      const auto process = static_cast<int>(read_number("-p", pid_));
      return use(profile_process(process, launch.duration, frequency, [&] {
        print_message(concat("profiling process ", process, launch.duration ? "" : "; Ctrl-C ends that"));
      }));
    }
    Exit exit = Exit::done;
    const ProfiledCommand command =
        profile_command(launch, frequency, [&](TakenProfile profile) { exit = use(std::move(profile)); });
    print_choice(command.taken, command.candidates);
    return exit != Exit::done ? exit : Exit{static_cast<uint8_t>(command.status)};
  }

  bool is(std::string_view format) const { return document_.format == format; }
  const char* default_top() const { return is("text") ? "20" : "all"; }
  bool reads_capture() const { return launch_.command.size() == 1 && !has_dashes_; }

  /// A page is passed around, so it has no arguments, which can hold secrets, and no folders.
  std::string subject() const {
    return pid_.empty() ? text_of(std::filesystem::path(launch_.command.front()).filename()) : "process " + pid_;
  }

  static uint32_t read_number(std::string_view option, const std::string& typed) {
    int number = 0;
    const char* end = typed.data() + typed.size();
    if (const auto read = std::from_chars(typed.data(), end, number); read.ptr != end || number <= 0) {
      fail(Problem::usage, option, " takes a whole number above 0, not '", typed, '\'');
    }
    return static_cast<uint32_t>(number);
  }

  void check_arguments() const {
    if (launch_.command.empty() == pid_.empty()) {
      fail(Problem::usage, "profile takes one of `-- COMMAND`, `-p PID` and a capture; see r2rscope profile --help");
    }
    if (reads_capture() && !(saved_ + frequency_ + launch_.duration + launch_.process).empty()) {
      fail(Problem::usage, "--save, --frequency, --duration and --process are for taking a profile; to run ",
           launch_.command.front(), ", put -- before it");
    }
    if (!pid_.empty() && !launch_.process.empty()) {
      fail(Problem::usage, "--process picks among the programs of a COMMAND, so it does not go with -p");
    }
    if (is("pprof") && document_.output.empty() && OutputFile().is_terminal()) {
      fail(Problem::usage, "pprof is a binary format; name a file with -o");
    }
  }

  Exit use(TakenProfile profile) {
    Diagnostics unsaved;
    try {
      save(profile.capture);
    } catch (const Error& error) {
      unsaved.add(error);
    }
    folders_.insert(folders_.end(), profile.folders.begin(), profile.folders.end());
    return print_diagnostics(unsaved, report([&] { return InputFile("profile", std::move(profile.capture)); }));
  }

  void save(std::span<const uint8_t> capture) const {
    if (!saved_.empty()) {
      OutputFile file(saved_, spare_dotnet_files_but_captures);
      file.keep_private();
      file.write(Bytes(capture).chars());
      file.commit();
    }
  }

  Exit report(const std::function<InputFile()>& open) {
    return write_document(document_, launch_.command, [&](Sink& sink, Diagnostics& diagnostics) {
      const InputFile file = open();
      if (!Capture::has_signature(file.bytes())) {
        fail(Problem::wrong_input, text_of(file.path()), " is no capture; to run it, put -- before it");
      }
      const std::unique_ptr<const CapturedCode> capture = CapturedCode::open(file, {folders_}, diagnostics);
      describe(sink, Profile::of(*capture, diagnostics), diagnostics);
      if (!saved_.empty()) {
        keep_assemblies(*capture);
      }
      for (const CapturedGap& gap : capture->records().gaps) {
        print_message(capture->records().text(gap.message));
      }
      return Exit::done;
    });
  }

  void describe(Sink& sink, const Profile& profile, Diagnostics& diagnostics) const {
    if (is("text")) {
      describe_profile_tables(sink, profile, rows_);
    } else if (is("json")) {
      describe_profile(sink, profile, rows_);
    } else if (is("html")) {
      describe_profile_page(sink, profile, listing_, document_.jobs, diagnostics);
    } else {
      is("folded") ? write_folded_stacks(sink, profile) : write_pprof(sink, profile);
      if (profile.samples->lost > 0) {
        print_message(concat(profile.samples->lost, " samples were lost"));
      }
    }
  }

  /// A prime, so that it does not keep step with a program's timers.
  static constexpr uint32_t default_frequency = 499;

  LaunchOptions launch_;
  bool has_dashes_ = false;
  std::string pid_;
  std::string frequency_;
  std::string saved_;
  std::string top_;
  size_t rows_ = 0;
  ReferencesOption references_;
  SourceMapOption source_map_;
  ListingOptions listing_;
  std::vector<std::filesystem::path> folders_;
  DocumentArguments document_;
};

} // namespace

std::unique_ptr<Command> make_profile_command() { return std::make_unique<ProfileCommand>(); }

} // namespace r2rscope::cli
