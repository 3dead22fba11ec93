import java.io.BufferedReader;
import java.io.FileReader;
import java.util.Arrays;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Arguments: an ARFF file, and the seconds after which no further fit starts. Reading is not timed. */
public class TimeJ48 {
    public static void main(String[] args) throws Exception {
        Instances rows = new Instances(new BufferedReader(new FileReader(args[0])));
        rows.setClassIndex(rows.numAttributes() - 1);
        double least = Double.MAX_VALUE, spent = 0;
        J48 tree;
        int runs = 0;
        do {
            tree = new J48();
            long started = System.nanoTime();
            tree.buildClassifier(rows);
            double seconds = (System.nanoTime() - started) / 1e9;
            least = Math.min(least, seconds);
            spent += seconds;
        } while (++runs < 15 && spent < Double.parseDouble(args[1]));
        System.out.println(least + " " + (int) tree.measureNumLeaves());
        for (int i = 0; i < Math.min(2000, rows.numInstances()); i++) {
            System.out.println(Arrays.toString(tree.distributionForInstance(rows.instance(i))).replaceAll("[\\[\\],]", ""));
        }
    }
}
