# The lines of a night's summary for one run on the newest releases. $pins is the environment's line in
# scenarios/real/environments.txt.

def package: ascii_downcase | gsub("[-.]"; "_");
def release: sub("\\+.*"; "") | sub("(\\.0)+$"; "");

# The package whose defects the scenario's folder holds.
def library:
    (.file | split("/")[-2] | rtrimstr("-defects")) as $folder
    | {opencv: "opencv_python_headless", pytorch: "torch", sklearn: "scikit_learn"}[$folder] // ($folder | package);

def changes:
    (.environment.packages // {} | with_entries(.key |= package)) as $installed
    | [$pins | capture("(?<name>[^ ]+)==(?<pinned>[^ ]+)"; "g") | .newest = $installed[.name | package]
        | select(.newest and (.newest | release) != (.pinned | release))];

# Another finding may have hidden the defect, or may be the defect under a new name.
def has_rival:
    [.missing[].kind[]] as $kinds
    | any(.findings[]; (.expected | not) and ((.minor | not) or (.kind | IN($kinds[]))));

def doubt:
    library as $library
    | if .verdict == "skipped" or .verdict == "broken" then "it was \(.verdict)"
    elif .complete | not then "it was cut short"
    elif .missing == null or .missing == [] then "it found something that it does not expect"
    elif all(changes[]; (.name | package) != $library) then "it missed its defect, and yet \($library) is unchanged"
    elif has_rival then "it found something else in place of its defect"
    elif .unchecked != [] then "it missed its defect, but left something unchecked"
    else null end;

(.scenarios[] | select(.verdict != "pass" or (.complete | not))
    | if doubt then "Undecided on the newest releases: `\(.name)`, since \(doubt)."
    else "**Fixed:** `\(.name)`"
        + (if (.missing | length) < (.expect | length)
            then ", in part (\([.missing[] | .culprit // .title // .module // .kind[0]] | join(", ")))," else "" end)
        + " is no longer found with \([changes[] | "\(.name) \(.newest) in place of \(.pinned)"] | join(", "))."
    end),
"Still found on the newest releases of \($pins | split(" ")[0]): "
    + "\([.scenarios[] | select(.verdict == "pass" and .complete)] | length) of \(.scenarios | length) scenarios."
