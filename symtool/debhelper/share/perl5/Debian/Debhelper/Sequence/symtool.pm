# The dh addon: dh_makeshlibs runs symtool-gensymbols, and dh_symtool runs before it.

use strict;
use warnings;

use Cwd qw(realpath);
use File::Basename qw(dirname);

use Debian::Debhelper::Dh_Lib;

my $bin = realpath(dirname(__FILE__) . '/../../../../symtool/bin');
$ENV{PATH} = "$bin:$ENV{PATH}" unless grep { $_ eq $bin } split /:/, $ENV{PATH};

# A step after dh_makeshlibs would not run when that fails.
insert_before('dh_makeshlibs', 'dh_symtool');

1;
