# For a Meson subproject, which gets the static library. The Makefile does the building, in Meson's build folder.
# The version is that of the interface.
project('libbloom', 'c', version: '2.0', license: 'BSD-2-Clause', meson_version: '>= 0.56')

compiler = meson.get_compiler('c')
archive = custom_target(
  'libbloom',
  output: 'libbloom.a',
  command: [
    find_program('gmake', 'make'), '--silent', '-C', meson.current_source_dir(),
    'BUILD=' + meson.current_build_dir(),
    'CC=' + ' '.join(compiler.cmd_array()),
    'RUST_TARGET=' + meson.get_external_property('rust_target', ''),
  ],
  build_always_stale: true,
)

libbloom_dep = declare_dependency(
  link_with: archive,
  include_directories: 'include',
  dependencies: compiler.find_library('m', required: false),
)
meson.override_dependency('libbloom', libbloom_dep)
